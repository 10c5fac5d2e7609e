# Nav2's regulated pure pursuit (Jazzy), from its defaults, on `hpl example --base-only`.
# For a real robot, remove `simulation`, `use_sim_time` and `reset`, and make the plan relative.
node: /controller_server

parameters:
  - {name: FollowPath.desired_linear_vel, start: 0.5, range: [0.25, 0.8]}
  - {name: FollowPath.lookahead_dist, start: 0.6, range: [0.15, 1.2], scale: log}
  - {name: FollowPath.regulated_linear_scaling_min_radius, start: 0.9, range: [0.2, 3.0], scale: log}
  - {name: FollowPath.regulated_linear_scaling_min_speed, start: 0.25, range: [0.1, 0.5]}

signals:
  outputs:
    - {name: x, unit: m, column: "/odom:pose.pose.position.x", reference: "plan:x"}
    - {name: y, unit: m, column: "/odom:pose.pose.position.y", reference: "plan:y"}
    - {name: yaw, unit: rad, column: "/odom:pose.pose.orientation.yaw", reference: "plan:yaw"}
    - {name: speed, unit: m/s, column: "/odom:twist.twist.linear.x", reference: 0.5}
  efforts:  # From Kilted, the commands are stamped: write twist.linear.x and twist.angular.z.
    - {name: speed_command, unit: m/s, column: "/cmd_vel:linear.x"}
    - {name: turn_command, unit: rad/s, column: "/cmd_vel:angular.z"}
path: {x: x, y: y}

trial:
  timeout: 40
  unjudged_runs: 1
  ros:
    simulation: true
    use_sim_time: true
    plan:
      points: [[0, 0], [0.5, 0], [1.2, 0.5], [1.9, 0], [2.6, -0.5], [3.3, 0], [3.9, 0]]
      frame: odom
      within: 0.5
    reset:
      - {service: /diff_drive/reset}
      - {wait: 0.5}  # for the costmap to follow
    run:
      - {action: /follow_path, message: {path: plan}}
    stop:
      - {cancel: /follow_path}
      - {topic: /cmd_vel}
