"""The statistics that other tools offer. Importing this package registers them."""
