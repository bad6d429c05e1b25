"""A lab as it runs inside a kernel, and the records that it leaves behind."""
