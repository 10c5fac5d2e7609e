"""The plants, tastes and problems of benchmarks/no_model.py."""
