# Two slabs are brought into contact. Where they meet, the temperature stays at 0.759747.
title: Two slabs in contact
spacing: 0.002
materials:
  slow: {density: 1, specific_heat: 1, conductivity: 1}
  fast: {density: 1, specific_heat: 1, conductivity: 10}
bodies:
  - {name: cold, box: {min: [-1], max: [0]}, material: slow, temperature: 0}
  - {name: warm, box: {min: [0], max: [1]}, material: fast, temperature: 1}
time: {end: 0.004}
probes: {cold: [-0.05], contact: [0], warm: [0.05]}
