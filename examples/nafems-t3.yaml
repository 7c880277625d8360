# A bar with one end held cold, and a sine wave at the other. The target ends at 36.6031 C.
title: NAFEMS T3
spacing: 0.00125
materials:
  steel: {density: 7200, specific_heat: 440.5, conductivity: 35}
bodies:
  - name: bar
    box: {min: [0, 0, 0], max: [0.1, 0.01, 0.01]}
    material: steel
    temperature: 0
boundaries:
  - {name: cold, face: xmin, temperature: 0}
  - {name: hot, face: xmax, temperature: "100*sin(pi*t/40)"}
time: {end: 32}
probes: {target: [0.08, 0.005, 0.005]}
output: {every: 1}
