"""The routines: vector code, emitted as LLVM IR and compiled once for each computer."""
