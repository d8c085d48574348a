"""`torch_npu` over the simulator. modules.py says under which public names the rest appears."""
