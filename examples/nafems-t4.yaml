# A plate, hot along one edge and cooled along two. The target is at 18.2538 C.
title: NAFEMS T4
spacing: 1/80
materials:
  steel: {density: 7850, specific_heat: 460, conductivity: 52}
bodies:
  - name: plate
    box: {min: [0, 0], max: [0.6, 1]}
    material: steel
boundaries:
  - {name: hot, face: ymin, temperature: 100}
  - {name: cooled, face: [xmax, ymax], convection: {coefficient: 750, ambient: 0}}
time: steady
probes: {target: [0.6, 0.2]}
