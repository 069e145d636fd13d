"""Where networks run and rest: the int8 engine, devices and storage."""
