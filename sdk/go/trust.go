package cloche

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"os"
)

// trusting accepts a certificate for host from this machine's authorities, or from those in caFile.
func trusting(host, caFile string) (*tls.Config, error) {
	config := &tls.Config{ServerName: host}
	if caFile == "" {
		return config, nil
	}

	pem, err := os.ReadFile(caFile)
	if err != nil {
		return nil, newError(ErrInvalidArgument, "cannot use the CA file: %v", err).because(err)
	}
	if config.RootCAs, err = x509.SystemCertPool(); err != nil {
		config.RootCAs = x509.NewCertPool() // A machine need have no authorities of its own.
	}
	if !config.RootCAs.AppendCertsFromPEM([]byte(asMeant(string(pem)))) {
		return nil, newError(ErrInvalidArgument,
			"cannot use the CA file %s: it has no certificate in PEM", caFile)
	}
	return config, nil
}

// failedHandshake returns nil unless TLS is why no connection was made. A retry would not help.
func (c *Client) failedHandshake(cause error) error {
	var distrust *tls.CertificateVerificationError
	switch {
	case errors.As(cause, &distrust):
		return newError(ErrUnreachable, "the certificate of %s is not trusted: %v; use a host that it "+
			"names, and set CLOCHE_CA_FILE to its authority's certificate", c.url, distrust.Err).because(cause)
	case errors.As(cause, new(tls.RecordHeaderError)):
		return newError(ErrUnreachable,
			"TLS with %s failed: %v; does it serve https?", c.url, cause).because(cause)
	}
	return nil
}
