package cloche_test

import (
	"encoding/json"
	"io/fs"
	"strings"
	"testing"
	"time"

	"cloche"
)

func TestZeroIsTheDefaultAndNeverIsZero(t *testing.T) {
	for ttl, text := range map[time.Duration]string{
		0:                       `{}`,
		cloche.Never:            `{"ttl_seconds":0}`,
		1500 * time.Millisecond: `{"ttl_seconds":1.5}`,
		time.Nanosecond:         `{"ttl_seconds":0.000000001}`,
		-time.Second:            `{"ttl_seconds":-1}`,
	} {
		expect(t, string(must(json.Marshal(cloche.SandboxSpec{TTL: ttl}))(t)), text)

		var spec cloche.SandboxSpec
		succeed(t, json.Unmarshal([]byte(text), &spec))
		expect(t, spec.TTL, ttl)
	}
}

func TestOnlyNeverMakesALeaseEndless(t *testing.T) {
	own := newSandbox(t, cloche.SandboxSpec{})
	expect(t, own.ExpiresAt.IsZero(), false)
	expect(t, must(own.SetLease(ctx, cloche.Never))(t).ExpiresAt.IsZero(), true)

	left := time.Until(must(own.SetLease(ctx, time.Hour))(t).ExpiresAt)
	expect(t, left.Round(10*time.Minute), time.Hour)
	for _, elapsed := range []time.Duration{0, -time.Second} {
		expectError(t, errorOf(own.SetLease(ctx, elapsed)), cloche.ErrInvalidArgument)
	}
	expect(t, strings.Contains(errorOf(own.SetLease(ctx, 0)).Error(), "cloche.Never"), true)
}

func TestAModeKeepsItsSpecialBits(t *testing.T) {
	needNode(t)
	const mode = fs.ModeSticky | 0o750
	expect(t, must(box.MakeFolder(ctx, "sticky", mode))(t).Mode, mode)
	expect(t, string(must(box.Command(ctx, "stat", "-c%a", "sticky").Output())(t)), "1750\n")
}
