package handlers

import (
	"crypto/sha256"
	"crypto/subtle"
	"strings"

	"laplaced/api"
)

// keys holds digests, so that a comparison takes the same time whatever the length of a key.
type keys [][sha256.Size]byte

func newKeys(plain []string) keys {
	digests := make(keys, len(plain))
	for i, key := range plain {
		digests[i] = sha256.Sum256([]byte(key))
	}
	return digests
}

func (k keys) contain(key string) bool {
	digest, found := sha256.Sum256([]byte(key)), 0
	for i := range k {
		found |= subtle.ConstantTimeCompare(k[i][:], digest[:])
	}
	return found == 1
}

func (c *call) authorize() error {
	scheme, key, _ := strings.Cut(c.request.Header.Get("Authorization"), " ")
	if len(c.keys) == 0 || strings.EqualFold(scheme, "Bearer") && c.keys.contain(strings.TrimSpace(key)) {
		return nil
	}
	c.Header().Set("WWW-Authenticate", "Bearer")
	return problemf(api.ProblemCodeUnauthorized, "the key is missing or wrong: send the header Authorization: Bearer <key>")
}
