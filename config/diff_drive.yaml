# The path follower of `hpl example`. Start that first.
node: /path_follower

parameters:
  - {name: speed, start: 0.6, range: [0.2, 1.0], scale: log}
  - {name: lookahead, start: 0.25, range: [0.1, 1.5], scale: log}
  - {name: turn_gain, start: 1.2, range: [0.4, 2.5], scale: log}
  - {name: turn_damping, start: 0.0, range: [0.0, 1.5]}
  - {name: slowdown, start: 0.05, range: [0.0, 1.0]}

signals:
  outputs:
    - {name: x, unit: m, column: "/odom:pose.pose.position.x", reference: "plan:x"}
    - {name: y, unit: m, column: "/odom:pose.pose.position.y", reference: "plan:y"}
    - {name: yaw, unit: rad, column: "/odom:pose.pose.orientation.yaw", reference: "plan:yaw"}
  efforts:
    - {name: speed_command, unit: m/s, column: "/cmd_vel:linear.x"}
    - {name: turn_command, unit: rad/s, column: "/cmd_vel:angular.z"}
path: {x: x, y: y}

trial:
  timeout: 30
  ros:
    simulation: true
    use_sim_time: true
    plan: {topic: /plan, within: 0.5}
    reset:
      - {service: /diff_drive/reset}
      - {wait: 0.2}
    run:
      - {service: /path_follower/start}
      - {until: /path_follower/done}
    stop:
      - {service: /path_follower/stop}
      - {topic: /cmd_vel}
