"""Writes the parts of the SDK that follow from others. In sdk/python, run `python -m codegen`."""
