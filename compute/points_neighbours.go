package compute

import (
	"math/bits"

	"winnow/compute/tile"
)

// MaxNeighbours is the most that FindNeighbours lists for a query.
const MaxNeighbours = 32

// NeighbourQuery asks for the neighbours of one of a set's points. Distances are squared.
type NeighbourQuery struct {
	Point int32
	Group int32   // targets of this group do not count; not negative
	Floor float32 // no distance is less
	Limit float32 // only targets nearer than this count
	Near  int32   // the tile to search first
}

// Neighbour is a target's place in the tiles, or −1 with the query's Limit if there is none.
type Neighbour struct {
	Distance float32
	Target   int32
}

// FindNeighbours lists each query's K nearest targets, nearest first; the targets are the points in
// the set's tiles. A distance is the largest of the squared Euclidean one and both points' floors,
// so core distances as floors make it HDBSCAN's mutual reachability.
//
// The search is exact. It is quickest when tiles are the leaves of a k-d tree in order, and
// consecutive queries lie close together.
type FindNeighbours struct {
	Set        PointSet
	Tiles      int
	Boxes      Buffer[float32] // tiles × Padded × (low, high)
	Floors     Buffer[float32] // of each target; infinite for the padding of the last tile
	Groups     Buffer[int32]   // of each target
	TileGroups Buffer[int32]   // the group of all a tile's targets, or −1

	Queries  Buffer[NeighbourQuery]
	Count, K int
	Found    Buffer[Neighbour] // Count × K
	Portion  Portion           // of the queries, by 64
}

func (k FindNeighbours) onCPU(s *scratch) {
	d := k.Set.Padded()
	rows, index := scratchOf[tile.Row](s, d+2), &scratchOf[tile.Index](s, 1)[0]
	asking, limits, distances := rows[:d], &rows[d], &rows[d+1]
	for first := k.Portion.Index * tile.Size; first < k.Count; first += k.Portion.stride() * tile.Size {
		queries, found := k.Queries.Host()[first:min(first+tile.Size, k.Count)], k.Found.Host()[first*k.K:]
		*index, *limits = tile.Index{}, tile.Row{}
		for i, query := range queries {
			index[i], limits[i] = query.Point, query.Limit
			for j := range k.K {
				found[i*k.K+j] = Neighbour{query.Limit, -1}
			}
		}
		tile.Gather(asking, k.Set.Points.Host(), index)
		for turn := range 1 << bits.Len(uint(k.Tiles-1)) {
			t := int(queries[0].Near) ^ turn // outward through the tree
			if t >= k.Tiles {
				continue
			}
			targets, tileGroup := k.Set.Tiles.Host()[t*d:][:k.Set.Dims], k.TileGroups.Host()[t]
			floors, groups := (*tile.Row)(k.Floors.Host()[t*tile.Size:]), (*tile.Index)(k.Groups.Host()[t*tile.Size:])
			points := k.Set.Points.Host()
			for near := tile.NearBox(asking[:k.Set.Dims], k.Boxes.Host()[2*t*d:], limits); near != 0; near &= near - 1 {
				i := bits.TrailingZeros64(near)
				query := &queries[i]
				if query.Group == tileGroup {
					continue
				}
				nearer := tile.Reach(distances, targets, points[int(query.Point)*d:], floors, groups, query.Floor, limits[i], query.Group)
				if nearer != 0 {
					if limits[i] = insertNeighbours(found[i*k.K:][:k.K], distances, nearer, t); limits[i] <= query.Floor {
						limits[i] = 0 // nothing can be nearer
					}
				}
			}
		}
	}
}

// insertNeighbours adds the listed targets of tile t to a sorted list, and returns its new limit.
func insertNeighbours(list []Neighbour, distances *tile.Row, listed uint64, t int) float32 {
	last := len(list) - 1
	for ; listed != 0; listed &= listed - 1 {
		lane := bits.TrailingZeros64(listed)
		if distance := distances[lane]; distance < list[last].Distance {
			j := last
			for ; j > 0 && list[j-1].Distance > distance; j-- {
				list[j] = list[j-1]
			}
			list[j] = Neighbour{distance, int32(t*tile.Size + lane)}
		}
	}
	return list[last].Distance
}

func (k FindNeighbours) onGPU(l launcher) {
	l.launch("points_neighbours", spread(k.Portion.of(ceilDiv(k.Count, tile.Size))), [6]int32{
		int32(k.Set.Padded()), int32(k.Tiles), int32(k.Count), int32(k.K), int32(k.Portion.Index), int32(k.Portion.stride()),
	}, []*memory{
		k.Set.Points.memory, k.Set.Tiles.memory, k.Boxes.memory, k.Floors.memory, k.Groups.memory,
		k.TileGroups.memory, k.Queries.memory, k.Found.memory,
	})
}
