"""The nodes of a live study, on hardware or in rehearsal. Their logic is in `robot.live`."""
