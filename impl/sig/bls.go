package sig

import (
	"crypto/sha512"
	"sync"

	bls "github.com/cloudflare/circl/ecc/bls12381"
)

// BLS is the proof-of-possession multisignature over circl's BLS12-381. circl's
// own sign/bls refuses to aggregate equal messages, which is all that a quorum
// certificate does. Signatures lie in G1 and keys in G2: signatures are made,
// sent and added far more often, and G1 is the cheaper group.
type BLS struct{}

type blsKey struct {
	secret bls.Scalar
	public PublicKey
}

// Key implements Scheme.
func (BLS) Key(name string) PrivateKey {
	seed := sha512.Sum512([]byte("faultline bls test key " + name))
	key := new(blsKey)
	key.secret.SetBytes(seed[:])
	var public bls.G2
	public.ScalarMult(&key.secret, bls.G2Generator())
	key.public = PublicKey(public.BytesCompressed())
	return key
}

func (k *blsKey) Public() PublicKey { return k.public }

func (k *blsKey) Sign(tag Tag, message []byte) []byte {
	var signature bls.G1
	signature.ScalarMult(&k.secret, hashToCurve(tag, message))
	return encodeSignature(&signature)
}

// Verify implements Scheme.
func (b BLS) Verify(key PublicKey, tag Tag, message, signature []byte) bool {
	return b.VerifyAggregate([]PublicKey{key}, tag, message, signature)
}

// ValidKey implements MultiScheme.
func (BLS) ValidKey(key PublicKey) bool { return keyPoint(key) != nil }

// Add implements MultiScheme.
func (BLS) Add(a, b []byte) ([]byte, bool) {
	first := signaturePoint(a)
	second := signaturePoint(b)
	if first == nil || second == nil {
		return nil, false
	}
	sum := new(bls.G1)
	sum.Add(first, second)
	return encodeSignature(sum), true
}

// VerifyAggregate implements MultiScheme.
func (BLS) VerifyAggregate(keys []PublicKey, tag Tag, message, aggregate []byte) bool {
	var sum bls.G2
	sum.SetIdentity()
	for _, key := range keys {
		point := keyPoint(key)
		if point == nil {
			return false
		}
		sum.Add(&sum, point)
	}
	signature := signaturePoint(aggregate)
	if signature == nil || signature.IsIdentity() || sum.IsIdentity() {
		return false
	}
	return bls.ProdPairFrac(
		[]*bls.G1{signature, hashToCurve(tag, message)},
		[]*bls.G2{bls.G2Generator(), &sum},
		[]int{1, -1},
	).IsIdentity()
}

// A node signs a vote, adds it to others and then verifies their sum and the QC, all on one
// message. These spare it hashing and decoding the same points again. Nobody changes the points.
var (
	messagePoints   = memo[*bls.G1]{size: 1 << 9}
	signaturePoints = memo[*bls.G1]{size: 1 << 9}
)

func hashToCurve(tag Tag, message []byte) *bls.G1 {
	hash := func() *bls.G1 {
		point := new(bls.G1)
		point.Hash(message, []byte("FAULTLINE_BLS12381G1_XMD:SHA-256_SSWU_RO_"+tag))
		return point
	}
	return messagePoints.get(hash, []byte(tag), message)
}

// encodeSignature takes a point that was computed from points of G1, and so needs no check.
func encodeSignature(point *bls.G1) []byte {
	encoded := point.BytesCompressed()
	signaturePoints.get(func() *bls.G1 { return point }, encoded)
	return encoded
}

// compressedForm is the first byte's flag. Without it circl reads twice as many bytes.
const compressedForm = 0x80

func signaturePoint(encoded []byte) *bls.G1 {
	if len(encoded) != bls.G1SizeCompressed || encoded[0]&compressedForm == 0 {
		return nil
	}
	decode := func() *bls.G1 {
		point := new(bls.G1)
		if point.SetBytes(encoded) != nil {
			return nil
		}
		return point
	}
	return signaturePoints.get(decode, encoded)
}

// keyPoints remembers decoded keys, since the subgroup check costs a good part
// of a pairing. Keys come from plans and never from messages, so it stays small.
var keyPoints sync.Map

func keyPoint(key PublicKey) *bls.G2 {
	known, ok := keyPoints.Load(key)
	if ok {
		return known.(*bls.G2)
	}
	point := new(bls.G2)
	if len(key) != bls.G2SizeCompressed || key[0]&compressedForm == 0 ||
		point.SetBytes([]byte(key)) != nil || point.IsIdentity() {
		return nil
	}
	keyPoints.Store(key, point)
	return point
}
