"""Thin ROS 2 nodes, their topics, and the graph that both starters launch."""
