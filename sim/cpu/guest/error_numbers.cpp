#include "sim/cpu/guest/error_numbers.h"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "jit/support/strings.h"
#include "sim/cpu/guest/guest_machine.h"

namespace lockstep::sim::guest {
namespace {

struct Numbers {
  int host;
  int sparc;
  int mips;
};

/// Those up to ERANGE are the same everywhere.
// clang-format off
constexpr Numbers kErrors[] = {
    {EDEADLK, 78, 45}, {ENAMETOOLONG, 63, 78}, {ENOLCK, 79, 46}, {ENOSYS, 90, 89},
    {ENOTEMPTY, 66, 93}, {ELOOP, 62, 90}, {ENOMSG, 75, 35}, {EIDRM, 77, 36},
    {ECHRNG, 94, 37}, {EL2NSYNC, 95, 38}, {EL3HLT, 96, 39}, {EL3RST, 97, 40},
    {ELNRNG, 98, 41}, {EUNATCH, 99, 42}, {ENOCSI, 100, 43}, {EL2HLT, 101, 44},
    {EBADE, 102, 50}, {EBADR, 103, 51}, {EXFULL, 104, 52}, {ENOANO, 105, 53},
    {EBADRQC, 106, 54}, {EBADSLT, 107, 55}, {EBFONT, 109, 59}, {ENOSTR, 72, 60},
    {ENODATA, 111, 61}, {ETIME, 73, 62}, {ENOSR, 74, 63}, {ENONET, 80, 64},
    {ENOPKG, 113, 65}, {EREMOTE, 71, 66}, {ENOLINK, 82, 67}, {EADV, 83, 68},
    {ESRMNT, 84, 69}, {ECOMM, 85, 70}, {EPROTO, 86, 71}, {EMULTIHOP, 87, 74},
    {EDOTDOT, 88, 73}, {EBADMSG, 76, 77}, {EOVERFLOW, 92, 79}, {ENOTUNIQ, 115, 80},
    {EBADFD, 93, 81}, {EREMCHG, 89, 82}, {ELIBACC, 114, 83}, {ELIBBAD, 112, 84},
    {ELIBSCN, 124, 85}, {ELIBMAX, 123, 86}, {ELIBEXEC, 110, 87}, {EILSEQ, 122, 88},
    {ERESTART, 116, 91}, {ESTRPIPE, 91, 92}, {EUSERS, 68, 94}, {ENOTSOCK, 38, 95},
    {EDESTADDRREQ, 39, 96}, {EMSGSIZE, 40, 97}, {EPROTOTYPE, 41, 98}, {ENOPROTOOPT, 42, 99},
    {EPROTONOSUPPORT, 43, 120}, {ESOCKTNOSUPPORT, 44, 121}, {EOPNOTSUPP, 45, 122}, {EPFNOSUPPORT, 46, 123},
    {EAFNOSUPPORT, 47, 124}, {EADDRINUSE, 48, 125}, {EADDRNOTAVAIL, 49, 126}, {ENETDOWN, 50, 127},
    {ENETUNREACH, 51, 128}, {ENETRESET, 52, 129}, {ECONNABORTED, 53, 130}, {ECONNRESET, 54, 131},
    {ENOBUFS, 55, 132}, {EISCONN, 56, 133}, {ENOTCONN, 57, 134}, {ESHUTDOWN, 58, 143},
    {ETOOMANYREFS, 59, 144}, {ETIMEDOUT, 60, 145}, {ECONNREFUSED, 61, 146}, {EHOSTDOWN, 64, 147},
    {EHOSTUNREACH, 65, 148}, {EALREADY, 37, 149}, {EINPROGRESS, 36, 150}, {ESTALE, 70, 151},
    {EUCLEAN, 117, 135}, {ENOTNAM, 118, 137}, {ENAVAIL, 119, 138}, {EISNAM, 120, 139},
    {EREMOTEIO, 121, 140}, {EDQUOT, 69, 1133}, {ENOMEDIUM, 125, 159}, {EMEDIUMTYPE, 126, 160},
    {ECANCELED, 127, 158}, {ENOKEY, 128, 161}, {EKEYEXPIRED, 129, 162}, {EKEYREVOKED, 130, 163},
    {EKEYREJECTED, 131, 164}, {EOWNERDEAD, 132, 165}, {ENOTRECOVERABLE, 133, 166}, {ERFKILL, 134, 167},
    {EHWPOISON, 135, 168}
};
// clang-format on

int translate(int error, int Numbers::* from, int Numbers::* to) {
  if (error <= ERANGE) return error;
  const Numbers* found = std::ranges::find(kErrors, error, from);
  return found != std::end(kErrors) ? found->*to : -1;
}

int Numbers::* columnOf(const targets::TargetSpec& guest) {
  return isSparc(guest) ? &Numbers::sparc : &Numbers::mips;
}

}  // namespace

int toGuestError(int hostError, const targets::TargetSpec& guest) {
  return translate(hostError, &Numbers::host, columnOf(guest));
}

std::string describeError(int guestError, const targets::TargetSpec& guest) {
  const int error = translate(guestError, columnOf(guest), &Numbers::host);
  return error >= 0 ? std::strerror(error) : cat("Unknown error ", guestError);
}

}  // namespace lockstep::sim::guest
