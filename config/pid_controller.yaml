# ros2_control's pid_controller (Jazzy), holding the position of the joint `j` by its effort.
# Put in your own joint's name, gains, limits and moves.
node: /pid_controller

parameters:
  - {name: gains.j.p, start: 8.0, range: [2.0, 100.0], scale: log}
  - {name: gains.j.i, start: 2.0, range: [0.2, 100.0], scale: log}
  - {name: gains.j.d, start: 0.3, range: [0.1, 5.0], scale: log}

signals:
  outputs:
    - name: j
      unit: rad
      column: "/pid_controller/controller_state:dof_states[j].feedback"
      reference: "/pid_controller/controller_state:dof_states[j].reference"
      limits: [-0.6, 0.9]
  efforts:
    - {name: torque, unit: N m, column: "/pid_controller/controller_state:dof_states[j].output"}

trial:
  timeout: 10
  ros:
    reset:
      - &home {topic: /pid_controller/reference, message: {dof_names: [j], values: [0.0], values_dot: [0.0]}}
      - {wait: 1.5}
    run:
      - {wait: 0.2}
      - {topic: /pid_controller/reference, message: {dof_names: [j], values: [0.3], values_dot: [0.0]}}
      - {wait: 1.5}
      - *home
      - {wait: 1.5}
    # The joint goes back to 0, under its own gains. If that is not safe for yours, call a brake.
    stop:
      - *home
