"""A live two-wheeled balancer: its wheels and its IMU, as the model's travel, pitch and yaw."""
