# One cell of a square array of fibres. The fibre lies on the seam, so half of it wraps round.
# Once steady, the watts through `hot` are the composite's conductivity: 1.383 by Rayleigh's series.
title: A cell of a fibre composite
spacing: 0.025
periodic: {x: [0, 1]}
materials:
  resin: {density: 1, specific_heat: 1, conductivity: 1}
  fibre: {density: 1, specific_heat: 10, conductivity: 10}
bodies:
  - {name: matrix, box: {min: [0, 0], max: [1, 1]}, material: resin, temperature: 0.5}
  - {name: fibre, sphere: {center: [0, 0.5], radius: 0.25}, material: fibre, temperature: 0.5}
boundaries:
  - {name: hot, face: ymin, temperature: 1}
  - {name: cold, face: ymax, temperature: 0}
time: {end: 1}
probes: {under_fibre: [0, 0.2], between_fibres: [0.5, 0.2]}
