package cpu

// identify returns the start of the maker's name, and the processor's signature. Package x/sys/cpu
// does not tell them, and libraries that do spend milliseconds at each start in a virtual machine.
func identify() (maker, signature uint32)

// HasSeparateAdders reports whether this processor adds vectors of floats in
// two units beside its two for multiply-adds, as AMD's do from Zen 3 on.
func HasSeparateAdders() bool {
	const amd, zen3 = 'A' | 'u'<<8 | 't'<<16 | 'h'<<24, 0x19
	maker, signature := identify()
	return maker == amd && signature>>8&0xf+signature>>20&0xff >= zen3
}
