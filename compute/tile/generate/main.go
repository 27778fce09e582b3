// Command generate writes package tile's AVX2 assembly.
package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	vectorBytes = 32
	rowBytes    = 256
	rowVectors  = rowBytes / vectorBytes

	lessThan    = operand.U8(0x11)
	greaterThan = operand.U8(0x1e)
)

type vector = reg.VecVirtual

func main() {
	types := strings.NewReplacer("Row", "[64]float32", "Index", "[64]int32")
	for _, f := range []struct {
		name, signature string
		body            func()
	}{
		{"gather", "(dst []Row, points []float32, index *Index)", gather},
		{"extend", "(low, high, points []float32) bool", extend},
		{"euclidean", "(dst *Row, points []Row, centre []float32)", euclidean},
		{"scaled", "(dst *Row, points []Row, factor []float32, base float32)", scaled},
		{"whitened", "(dst *Row, points []Row, factor []float32, base float32)", whitened},
		{"addWeighted", "(dst *Row, rows []Row, weights []float32)", addWeighted},
		{"least", "(values *Row, labels *Index, rows []Row)", least},
		{"softmax", "(dst, costs []Row, floor, total *Row)", softmax},
		{"above", "(row *Row, level float32) uint64", above},
		{"discount", "(dst, sums, weights, distances *Row, slack float32)", discount},
		{"addPoints", "(sums, points []float32, index, labels []int32, width int)", addPoints},
		{"centre", "(dst, sums, mean, points, weights []float32, index []int32, width int)", centre},
		{"addOuter", "(dst, left, right []float32, n, stride int)", addOuter},
		{"nearBox", "(points []Row, box []float32, limits *Row) uint64", nearBox},
		{"reach", "(dst *Row, points []Row, centre []float32, floors *Row, groups *Index, floor, limit float32, group int32) uint64", reach},
		{"welford", "(means, squares *Row, rows []Row)", welford},
		{"spin", "(n int, x float32) float32", spin},
	} {
		build.TEXT(f.name+"AVX2", build.NOSPLIT, "func"+types.Replace(f.signature))
		f.body()
		build.VZEROUPPER()
		build.RET()
	}
	build.Generate()
}

// cursor is an address that moves through an array.
type cursor struct{ reg.Register }

func word(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }
func pointer(name string) cursor    { return cursor{word(name)} }
func start(slice string) cursor     { return cursor{build.Load(build.Param(slice).Base(), build.GP64())} }
func length(slice string) reg.Register {
	return build.Load(build.Param(slice).Len(), build.GP64())
}

// bytes turns a count of 4-byte values into their size.
func bytes(count reg.Register) reg.Register {
	build.SHLQ(operand.U8(2), count)
	return count
}

func (c cursor) byte(i int) operand.Mem   { return operand.Mem{Base: c.Register, Disp: i} }
func (c cursor) float(i int) operand.Mem  { return c.byte(4 * i) }
func (c cursor) vector(i int) operand.Mem { return c.byte(vectorBytes * i) }
func (c cursor) skip(bytes int)           { build.ADDQ(operand.U32(bytes), c.Register) }
func (c cursor) add(bytes reg.Register)   { build.ADDQ(bytes, c.Register) }

// plus is a new cursor, that many bytes further.
func (c cursor) plus(bytes reg.Register) cursor {
	moved := build.GP64()
	build.LEAQ(c.byte(0).Idx(bytes, 1), moved)
	return cursor{moved}
}

// times multiplies the int32 at m by size.
func times(m operand.Mem, size reg.Register) reg.Register {
	product := build.GP64()
	build.MOVLQSX(m, product)
	build.IMULQ(size, product)
	return product
}

// do emits an instruction, whichever its number of operands, and returns its new destination.
func do(instruction any, sources ...operand.Op) vector {
	result := build.YMM()
	switch emit := instruction.(type) {
	case func(a, b operand.Op):
		emit(sources[0], result)
	case func(a, b, c operand.Op):
		emit(sources[0], sources[1], result)
	default:
		instruction.(func(...operand.Op))(append(sources, result)...)
	}
	return result
}

func load(m operand.Op) vector  { return do(build.VMOVUPS, m) }
func splat(m operand.Op) vector { return do(build.VBROADCASTSS, m) }

func scalar(name string) vector {
	basic, err := build.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return splat(basic.Addr)
}

var constants = map[uint32]operand.Mem{}

// constant is a vector in memory with that value in every lane.
func constant(value float32) operand.Mem {
	bits := math.Float32bits(value)
	if _, known := constants[bits]; !known {
		constants[bits] = build.GLOBL(fmt.Sprintf("splat%08x", bits), build.RODATA|build.NOPTR)
		for i := range 4 {
			build.DATA(8*i, operand.U64(uint64(bits)<<32|uint64(bits)))
		}
	}
	return constants[bits]
}

// each makes n vectors.
func each(n int, create func(i int) vector) (vectors []vector) {
	for i := range n {
		vectors = append(vectors, create(i))
	}
	return vectors
}

func zero(int) vector { return load(constant(0)) }

func store(vectors []vector, dst cursor) {
	for i, v := range vectors {
		build.VMOVUPS(v, dst.vector(i))
	}
}

var labels int

// countDown runs body until count, lowered by step each time, is used up; at least once.
func countDown(count reg.Register, step int, body func()) {
	labels++
	label := fmt.Sprintf("loop%d", labels)
	build.Label(label)
	body()
	build.SUBQ(operand.U32(step), count)
	build.JG(operand.LabelRef(label))
}

// across runs body for byte offsets 0, step, … below end.
func across(end operand.Op, step int, body func(offset reg.Register)) {
	labels++
	label, offset := fmt.Sprintf("loop%d", labels), build.GP64()
	build.XORQ(offset, offset)
	build.Label(label)
	body(offset)
	build.ADDQ(operand.U32(step), offset)
	build.CMPQ(offset, end)
	build.JL(operand.LabelRef(label))
}

// returnMask returns the sign bits of a row's vectors.
func returnMask(test func(v int) vector) {
	mask := build.GP64()
	build.XORQ(mask, mask)
	for v := range rowVectors {
		bits := build.GP64()
		build.VMOVMSKPS(test(v), bits.As32())
		build.SHLQ(operand.U8(8*v), bits)
		build.ORQ(bits, mask)
	}
	build.Store(mask, build.ReturnIndex(0))
}

func compare(left vector, predicate operand.U8, right operand.Op) vector {
	return do(build.VCMPPS, predicate, right, left)
}
