package chart

import (
	"math/bits"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

var asciiForms = func() map[rune]rune {
	forms := map[rune]rune{}
	for ascii, chars := range map[rune]string{
		'-': "─–−·", '|': "│┊┆", '+': "╭╮╰╯└├┤┬┼±", '=': "━", '.': "░▁▂", 'o': "▃▄▅○", '#': "▆▇█▌",
		'*': "●◆✓", '>': "▸→›≥", '<': "←≤", '^': "↑▲", 'v': "↓▼", 'u': "µ", 'x': "×✗", '~': "…≈", 's': "σ", '2': "²",
	} {
		for _, char := range chars {
			forms[char] = ascii
		}
	}
	return forms
}()

func toASCII(char rune) rune {
	if char <= unicode.MaxASCII {
		return char
	}
	if isBraille(char) {
		return brailleToASCII(uint8(char - brailleBase))
	}
	if ascii, ok := asciiForms[char]; ok {
		return ascii
	}
	if base := norm.NFD.String(string(char))[0]; base <= unicode.MaxASCII {
		return rune(base)
	}
	return '?'
}

// brailleToASCII picks the character that has its ink at about the same height.
func brailleToASCII(dots uint8) rune {
	rows := 0 // bit 0 is the top row
	for y, pair := range dotBits {
		if dots&(pair[0]|pair[1]) != 0 {
			rows |= 1 << y
		}
	}
	switch count := bits.OnesCount8(dots); {
	case count >= 7:
		return '#'
	case count >= 5:
		return '*'
	}
	return rune(` '-'-:-|_::|.:||`[rows])
}
