parameters:
  - {name: kp, start: 1.0, range: [0.3, 15], scale: log}
  - {name: integral_time, start: 8, range: [3, 100], scale: log}
trial: {python: heater.py:run}
signals:
  outputs: [{name: temperature, unit: °C, reference: target}]
  efforts: [{name: power, unit: "%", limit: 100}]
requirements: {overshoot: 0.1}
