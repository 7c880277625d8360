# A chip that gives 40 W, pasted to a finned sink in a fan's stream. heat_sink_stl.py makes the STL.
title: A finned heat sink
spacing: 0.0005
materials:
  aluminium: {density: 2700, specific_heat: 900, conductivity: 170}
  silicon: {density: 2330, specific_heat: 710, conductivity: "148*(300/(T + 273.15))^1.3"}
bodies:
  - {name: sink, stl: {file: heat-sink.stl, scale: 0.001}, material: aluminium}
  - {name: chip, box: {min: [-0.007, -0.007, 0.03], max: [0.007, 0.007, 0.032]}, material: silicon}
contacts:
  - {bodies: [chip, sink], resistance: 2e-5}
sources:
  - {name: load, body: chip, power: 40}
boundaries:
  - name: air
    body: sink
    convection: {coefficient: 60, ambient: 25}
time: steady
probes: {chip: [0, 0, 0.032], hub: [0, 0, 0.015], tip: [0.031, 0, 0]}
