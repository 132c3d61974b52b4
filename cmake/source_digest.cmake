# Writes a digest of the files that LIST names to OUTPUT, as a string literal.
file(STRINGS ${LIST} sources)
foreach(source ${sources})
  file(SHA256 ${source} digest)
  string(APPEND digests ${digest})
endforeach()
string(SHA256 digest "${digests}")
file(WRITE ${OUTPUT} "\"${digest}\"\n")
