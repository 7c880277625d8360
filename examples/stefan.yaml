# A solid at its melting point, heated at one end. The melt is 1.240125 sqrt(t) long.
title: Stefan's problem
spacing: 0.005
materials:
  wax: {density: 1, specific_heat: 1, conductivity: 1, latent_heat: 1, melting_point: 0}
bodies:
  - {name: bar, box: {min: [0], max: [1]}, material: wax, temperature: 0}
boundaries:
  - {name: hot, face: xmin, temperature: 1}
time: {end: 0.25}
