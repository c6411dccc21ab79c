"""What a bus and a sensor's driver tell each other."""

# How a transfer stands.
BUSY, DONE, FAILED = range(3)
# For a transfer that has no register, or no value to write.
NOTHING = -1
# The actions of a set-up.
WRITE, EXPECT, FETCH, WAIT = range(4)
# At 400 kHz, slow edges stretch a bit beyond its 2.5 us. A byte is nine bits.
I2C_BYTE_US = 27
# Two addresses and a register go with a sample, and starting the transfer takes time too.
I2C_OVERHEAD_US = 3 * I2C_BYTE_US + 90
# On SPI, this bit of a register's number asks for a read.
SPI_READING = 0x80
