#include "textflag.h"

// func identify() (maker, signature uint32)
TEXT ·identify(SB), NOSPLIT, $0-8
	MOVL $0, AX
	CPUID
	MOVL BX, maker+0(FP)
	MOVL $1, AX
	CPUID
	MOVL AX, signature+4(FP)
	RET
