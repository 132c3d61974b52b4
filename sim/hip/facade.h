#pragma once

/// What a library with one of AMD's names asks of the real one.
extern "C" {

/// The first facade to be loaded decides. `anchor` is any address in it.
void lockstepHipSelectRelease(int major, const void* anchor);
/// Names the call once, and gives the error for it.
int lockstepHipLacks(const char* function);
}
