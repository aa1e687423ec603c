package a64

// Op is an instruction. The zero Op is none.
type Op uint16

// The instructions.
const (
	_ Op = iota

	// Scalar instructions, all on 64 bits.
	ADDX // D = N + M<<Imm
	SUBX
	ANDX
	MULX
	UMULH
	RBIT
	CLZ
	UDIV
	MOVX   // D = M
	CMP    // N with M
	ADDImm // see [IsArithmetic]
	SUBImm
	CMPImm
	LSLImm
	LSRImm
	LowBits // bits 0 to Imm
	CSEL    // Imm is a [Cond]
	CSETNot // D = 0 if the condition holds, else 1
	MOVZ    // Imm is 16 bits, which go Size bytes up
	MOVN
	MOVK
	RET
	NOP

	// Loads and stores of Size bytes, to or from D. The address is N plus either
	// Imm (see [IsOffset]) or M.
	LDRX
	STRX
	PrefetchL1
	PrefetchL2
	LDR // clears the rest of the vector
	STR
	LD1 // lane Imm, at N alone
	ST1

	// Instructions on all 128 bits.
	AND
	ORR
	EOR
	BSL // D = D ? N : M
	BIT // D = M ? N : D
	BIF // D = M ? D : N
	NOT
	EXT8 // the upper half of N, then the lower half of M
	Zero

	// Instructions on integer lanes of Size bytes. Where lanes change width, Size is the narrower.
	ADD
	SUB
	SSHL
	USHL
	CMEQ
	CMGT
	CMGE
	CMHI
	CMHS
	MUL
	SMIN
	SMAX
	UMIN
	UMAX
	ZIP1
	UZP2
	ABS
	NEG
	REV64
	UMAXV
	UMULL
	SMULL
	SMULL2
	XTN
	SQXTN
	UQXTN
	SSHLL
	USHLL
	SHL
	UQSHL
	SSHR
	USHR
	DUP  // lane Imm of N to every lane
	DUPX // the scalar N to every lane
	INS  // the scalar N to lane Imm
	SMOV // lane Imm to a scalar
	UMOV

	// Instructions on float lanes of Size bytes. Where lanes change width, Size is the narrower.
	FADD
	FSUB
	FMUL
	FDIV
	FMIN
	FMAX
	FMLA
	FMLS
	FCMEQ
	FCMGE
	FCMGT
	FMULFirst // by the first lane of M
	FMLAFirst
	FMLSFirst
	FABS
	FNEG
	FSQRT
	FRINTN
	FRINTM
	FRINTP
	FRINTZ
	SCVTF
	UCVTF
	FCVTZS
	FCVTZU
	FCVTL
	FCVTN

	NumOps
)
