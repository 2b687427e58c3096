# Makes throwaway certificates, NKeys and JWTs in the working directory.
set -euo pipefail

certificate() { # NAME [ISSUER]
  local signed=()
  [ $# = 1 ] || signed=(-CA "$2.pem" -CAkey "$2.key" -addext basicConstraints=CA:FALSE \
    -addext subjectAltName=IP:127.0.0.1,DNS:nats.test)
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj "/CN=$1" \
    -keyout "$1.key" -out "$1.pem" "${signed[@]}"
}
certificate ca
certificate server ca
certificate client ca
certificate other-ca
certificate other-client other-ca

nkey_text() { # BYTE...: with their CRC-16, in base 32
  local crc=0 byte
  for byte; do
    crc=$((crc ^ byte << 8))
    for _ in {1..8}; do crc=$(((crc << 1 ^ (crc >> 15) * 0x1021) & 0xffff)); done
  done
  printf '%02X' "$@" $((crc & 255)) $((crc >> 8)) | basenc -d --base16 | base32 -w0 | tr -d =
}
raw_key() { openssl pkey -outform DER "$@" | tail -c 32 | od -An -v -tu1; }
nkey() { # NAME KIND
  openssl genpkey -algorithm ed25519 -out "$1.key"
  nkey_text $(($2 << 3)) $(raw_key -in "$1.key" -pubout) >"$1.public"
  nkey_text $((18 << 3 | $2 >> 2)) $((($2 & 3) << 6)) $(raw_key -in "$1.key") >"$1.seed"
}
nkey operator 14
nkey account 0
nkey user 20
nkey other-user 20

base64url() { basenc --base64url -w0 | tr -d =; }
jwt() { # KIND ISSUER LIMITS
  local claims='{"iat":1,"sub":"%s","iss":"%s","nats":{"type":"%s","version":2%s}}'
  printf %s.%s "$(printf '{"typ":"JWT","alg":"ed25519-nkey"}' | base64url)" \
    "$(printf "$claims" "$(<"$1.public")" "$(<"$2.public")" "$1" "$3" | base64url)" >unsigned
  echo -n "$(<unsigned).$(openssl pkeyutl -sign -rawin -inkey "$2.key" -in unsigned | base64url)" >"$1.jwt"
}
unlimited='"subs":-1,"data":-1,"payload":-1'
jwt operator operator ''
jwt account operator ",\"limits\":{$unlimited,\"conn\":-1}"
jwt user account ",$unlimited"

block() { printf -- '-----BEGIN %s-----\n%s\n------END %s------\n' "$1" "$(<"$2")" "$1"; }
for user in user other-user; do
  { block "NATS USER JWT" user.jwt && block "USER NKEY SEED" $user.seed; } >$user.creds
done
