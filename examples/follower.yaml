node: /follower
parameters:
  - {name: lookahead, start: 1.0, range: [0.15, 1.5], scale: log}
  - {name: speed, start: 0.6, range: [0.2, 1.0]}
  - {name: slowing, start: 0, range: [0, 1]}
trial:
  command: python3 follower.py --lookahead {lookahead} --speed {speed} --slowing {slowing}
    --seed {seed} {output}
signals:
  outputs: [{name: x, unit: m}, {name: y, unit: m, limits: [-1, 2.5]}]
  efforts: [{name: forward, unit: m/s}, {name: turn, unit: rad/s, limit: 1.5}]
path: {x: x, y: y}
