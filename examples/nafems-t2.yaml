# A bar whose far end radiates. That end is at 927.004 K.
title: NAFEMS T2
temperature_unit: kelvin
spacing: 0.00125
materials:
  steel: {density: 7850, specific_heat: 460, conductivity: 55.6}
bodies:
  - name: bar
    box: {min: [0], max: [0.1]}
    material: steel
boundaries:
  - {name: hot, face: xmin, temperature: 1000}
  - {name: radiating, face: xmax, radiation: {emissivity: 0.98, ambient: 300}}
time: steady
probes: {target: [0.1]}
