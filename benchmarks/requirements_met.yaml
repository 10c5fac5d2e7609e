# The studies of requirements_met.py. Keys other than task, space and oracle replace the task's own.
met by the start:
  - {task: pendulum, space: qr, oracle: brisk, requirements: {overshoot: 0.02, peak_effort: 12}}
  - {task: pendulum, space: k, oracle: gentle, requirements: {final_error: 0.05, phase_margin: 45}}
  - {task: pendulum, space: qr, oracle: brisk, requirements: {saturation: 0, delay_margin: 0.045}}
  - {task: furuta, space: qr, oracle: gentle, requirements: {settling_time: 1.2, overshoot: 0.02}}
  - {task: furuta, space: k, oracle: brisk, requirements: {peak_effort: 3.5, gain_margin: 2.3}}
  - {task: arm, space: qr, oracle: gentle, requirements: {final_error: 0.005, saturation: 0}}

missed by the start:
  - {task: pendulum, space: qr, oracle: gentle, requirements: {settling_time: 2, overshoot: 0.02}}
  - {task: pendulum, space: k, oracle: elegant, requirements: {settling_time: 2.2}}
  - {task: pendulum, space: qr, oracle: brisk, requirements: {peak_effort: 7}}
  - {task: pendulum, space: k, oracle: brisk, requirements: {phase_margin: 52, final_error: 0.03}}
  - task: pendulum
    space: qr
    oracle: gentle
    requirements: {settling_time: 2.4, peak_effort: 16}
    scenarios:
      - {name: loaded, simulation: {mass_scale: 1.4}}
      - name: sideways
        use: validate
        manoeuvre: {duration: 6, moves: [{at: 0.5, to: {cart_y: -0.5}}]}
  - {task: furuta, space: qr, oracle: gentle, requirements: {settling_time: 0.8, overshoot: 0.03}}
  - {task: furuta, space: qr, oracle: brisk, limits: {effort: 2.5, position: {rod: [-0.6, 0.6]}},
     requirements: {saturation: 0, delay_margin: 0.03}}
  - task: arm
    space: qr
    oracle: gentle
    requirements: {overshoot: {upper_arm_roll: 0.05}, final_error: 0.003}
  - task: arm
    space: pd
    oracle: brisk
    requirements: {settling_time: {shoulder_pan: 0.5, elbow: 0.5}}

meant to conflict:
  - {task: pendulum, space: qr, oracle: brisk, requirements: {settling_time: 1, peak_effort: 5}}
  - {task: pendulum, space: k, oracle: gentle, requirements: {phase_margin: 80, overshoot: 0.05}}
  - {task: furuta, space: qr, oracle: elegant, requirements: {settling_time: 0.4, peak_effort: 2}}
  - {task: furuta, space: k, oracle: brisk, requirements: {gain_margin: 6, final_error: 0.0002}}
  - task: arm
    space: qr
    oracle: brisk
    requirements: {peak_effort: {shoulder_lift: 30}, final_error: {elbow: 0.001}}
