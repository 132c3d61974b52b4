; Long division at any width: iN stands for the integer type.

; Lines the divisor up with the dividend, then finds one bit of the quotient in each round.
define internal { iN, iN } @divide.iN(iN %dividend, iN %divisor) alwaysinline {
entry:
  %small = icmp ult iN %dividend, %divisor
  br i1 %small, label %done, label %align

align:
  %divisor.zeros = call iN @llvm.ctlz.iN(iN %divisor, i1 false)
  %dividend.zeros = call iN @llvm.ctlz.iN(iN %dividend, i1 false)
  %distance = sub iN %divisor.zeros, %dividend.zeros
  %aligned = shl iN %divisor, %distance
  %rounds = call i32 @count.iN(iN %distance)
  br label %round

round:
  %left = phi i32 [ %rounds, %align ], [ %left.next, %round ]
  %part = phi iN [ %aligned, %align ], [ %part.next, %round ]
  %rest = phi iN [ %dividend, %align ], [ %rest.next, %round ]
  %found = phi iN [ 0, %align ], [ %found.next, %round ]
  %trial = call { iN, i1 } @llvm.usub.with.overflow.iN(iN %rest, iN %part)
  %less = extractvalue { iN, i1 } %trial, 0
  %short = extractvalue { iN, i1 } %trial, 1
  %rest.next = select i1 %short, iN %rest, iN %less
  %goes = xor i1 %short, true
  %bit = zext i1 %goes to iN
  %doubled = shl iN %found, 1
  %found.next = or iN %doubled, %bit
  %part.next = lshr iN %part, 1
  %left.next = add i32 %left, -1
  %more = icmp sge i32 %left.next, 0
  br i1 %more, label %round, label %done

done:
  %quotient = phi iN [ 0, %entry ], [ %found.next, %round ]
  %remainder = phi iN [ %dividend, %entry ], [ %rest.next, %round ]
  %half = insertvalue { iN, iN } poison, iN %quotient, 0
  %both = insertvalue { iN, iN } %half, iN %remainder, 1
  ret { iN, iN } %both
}

; Through i16, since a cast to the same width is not valid IR.
define internal i32 @count.iN(iN %distance) alwaysinline {
  %narrow = trunc iN %distance to i16
  %count = sext i16 %narrow to i32
  ret i32 %count
}

define internal iN @udiv.iN(iN %dividend, iN %divisor) {
  %both = call { iN, iN } @divide.iN(iN %dividend, iN %divisor)
  %quotient = extractvalue { iN, iN } %both, 0
  ret iN %quotient
}

define internal iN @urem.iN(iN %dividend, iN %divisor) {
  %both = call { iN, iN } @divide.iN(iN %dividend, iN %divisor)
  %remainder = extractvalue { iN, iN } %both, 1
  ret iN %remainder
}
