"""The runtime under the generated bindings. Private: the public names are those of `atenbind`."""
