# A laser turns a corner on a steel plate, and trails a pool of melt. The properties are rough ones
# for a stainless steel; the liquid's conductivity is raised to stand for its stirring.
title: A laser track
spacing: 12.5e-6
materials:
  steel:
    density: 7900
    specific_heat: [[20, 470], [1400, 700], [1450, 800]]
    conductivity: [[20, 14], [1400, 32], [1450, 60]]
    latent_heat: 2.7e5
    solidus: 1400
    liquidus: 1450
bodies:
  - {name: plate, box: {min: [0, 0, -250e-6], max: [1400e-6, 900e-6, 0]}, material: steel, temperature: 20}
sources:
  - name: laser
    power: 75
    beam:
      radius: 120e-6
      path: [[200e-6, 650e-6, 0], [450e-6, 300e-6, 0], [1150e-6, 300e-6, 0]]
      speed: 0.4
boundaries:
  - {name: sky, face: zmax, radiation: {emissivity: 0.4, ambient: 20}}
time: {end: 2.8e-3}
probes: {corner: [450e-6, 300e-6, 0], beneath: [800e-6, 300e-6, -60e-6]}
