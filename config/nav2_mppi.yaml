# Nav2's MPPI (Jazzy), from nav2_bringup's values, on `hpl example --base-only`.
# For a real robot, remove `simulation`, `use_sim_time` and `reset`, and make the plan relative.
node: /controller_server

parameters:
  - {name: FollowPath.PathAlignCritic.cost_weight, start: 14.0, range: [3.5, 56.0], scale: log}
  - {name: FollowPath.PathAlignCritic.offset_from_furthest, start: 20, range: [4, 30], integer: true}
  - {name: FollowPath.PathFollowCritic.cost_weight, start: 5.0, range: [1.25, 20.0], scale: log}
  - {name: FollowPath.GoalCritic.threshold_to_consider, start: 1.4, range: [0.4, 2.0]}
  - {name: FollowPath.temperature, start: 0.3, range: [0.075, 1.2], scale: log}
  - {name: FollowPath.wz_std, start: 0.4, range: [0.15, 1.2], scale: log}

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
  unjudged_runs: 0  # MPPI keeps to the wall clock, so each run takes its real time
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
