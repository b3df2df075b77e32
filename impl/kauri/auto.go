package kauri

import (
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/sig"
)

// AutoSetting is how a plan spells Auto.
const AutoSetting = "auto"

// readShape reads the fanout and the stretch, and asks the model for those left to it.
// It needs the size of a block and the interval between two.
func (c *Config) readShape(settings *plan.SettingsReader, machine plan.Machine) {
	read := func(key string, fallback, highest int) int {
		if settings.Text(key, "") == AutoSetting {
			return Auto
		}
		return settings.Int(key, fallback, 1, highest)
	}
	others := max(1, c.Members-1)
	c.Fanout = read("fanout", min(others, max(2, FanoutFor(c.Members, 2))), others)
	c.Stretch = read("stretch", 2, MaxStretch)
	signatures := readSignatureSize(settings)
	c.listsSignatures = signatures.PerSigner > 0
	if c.Fanout == Auto || c.Stretch == Auto {
		model := Model{
			Members: c.Members, Machine: machine, Signatures: signatures,
			BlockBytes: c.BlockBytes, BlockInterval: c.BlockInterval,
		}
		chosen := model.Estimate(c.Fanout, c.Stretch)
		c.Fanout = chosen.Fanout
		c.Stretch = chosen.Stretch
	}
	c.tree = newLayout(c.Members, c.Fanout)
	c.star = newLayout(c.Members, others)
}

// readSignatureSize reads the kind of certificate. Only its size matters, since the keyring joins the signatures.
func readSignatureSize(settings *plan.SettingsReader) SignatureSize {
	kind := settings.Text(sig.CertificatesKey, sig.BLSCertificates)
	if kind == sig.ListCertificates {
		return SignatureSize{PerSigner: sig.ListEntrySize}
	}
	if kind != sig.BLSCertificates {
		settings.Reject(sig.CertificatesKey, sig.BLSCertificates+" or "+sig.ListCertificates)
	}
	return AggregateSize()
}
