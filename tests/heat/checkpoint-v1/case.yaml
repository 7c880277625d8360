# The folder beside this holds a run that was stopped, with a checkpoint of version 1. Every release
# must be able to resume it, so neither may change.
spacing: 0.125
materials:
  wax:
    density: 1
    specific_heat: 1
    conductivity: "1 + T/100"
    latent_heat: 2
    solidus: 30
    liquidus: 31
bodies:
  - {name: bar, box: {min: [0], max: [1]}, material: wax, temperature: "20 + x"}
boundaries:
  - {name: hot, face: xmin, flux: "30 + t"}
sources:
  - {name: coil, power: 2}
time: {end: 1}
probes: {middle: [0.5]}
output: {every: 1, probes_every: 0.25}
