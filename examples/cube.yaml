# An aluminium cube of 20 x 20 x 20 particles, insulated, whose first layer starts hot.
title: The cube
spacing: 0.005
materials:
  aluminium: {density: 2830, specific_heat: 850, conductivity: 157}
bodies:
  - name: cube
    box: {min: [0, 0, 0], max: [0.1, 0.1, 0.1]}
    material: aluminium
    temperature: "x < 0.005 ? 500 : 20"
time: {end: 10, step: 0.01}
probes:
  near: [0.0125, 0.05, 0.05]
  middle: [0.05, 0.05, 0.05]
  far: [0.1, 0.05, 0.05]
output: {every: 0.1}
