"""A task with no model: named parameters, and a trial that tries them."""
