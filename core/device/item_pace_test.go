package device

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

const testWave, testBudget = 1000, 0.05

// paced runs items, in stretches, on a GPU that takes each wave in the time of its slowest item. It returns the
// longest launch, and how many there were.
func paced(items, stretchItems int, itemSeconds func(item int) float64) (longest float64, launches int) {
	pace := NewItemPace(testWave, testBudget)
	for first := 0; first < items; {
		stretch := pace.Stretch()
		for end := min(first+stretchItems, items); first < end; launches++ {
			count, _ := stretch.Size(end - first)
			seconds := 5e-6
			for at := first; at < first+count; at += testWave {
				seconds += max(itemSeconds(at), itemSeconds(min(at+testWave, first+count)-1))
			}
			stretch.Observe(count, seconds)
			first, longest = first+count, max(longest, seconds)
		}
	}
	return longest, launches
}

func TestTheFirstLaunchHasOneItemAndTheWholeAim(t *testing.T) {
	pace := NewItemPace(testWave, testBudget)
	items, seconds := pace.Stretch().Size(1 << 30)
	assert.Equal(t, 1, items)
	assert.Equal(t, pace.aim, seconds)
}

func TestLaunchesOfItemsStayInTheBudgetWithoutBeingNeedlesslyMany(t *testing.T) {
	const items = 1_000_000
	for name, cost := range map[string]func(int) float64{
		"cheap":   func(int) float64 { return 1e-7 },
		"dear":    func(int) float64 { return 0.004 },
		"rising":  func(i int) float64 { return 1e-4 + 0.01*float64(i)/items },
		"falling": func(i int) float64 { return 0.01 - 0.01*float64(i)/items },
		"wavy":    func(i int) float64 { return 0.002 + 0.001*math.Sin(float64(i)/20_000) },
	} {
		longest, launches := paced(items, 100_000, cost)
		assert.Less(t, longest, testBudget, name)
		assert.Less(t, launches, items/testWave/2, name)
	}
}

func TestBriefLaunchesGrowLargeAndStillBearAHundredfoldRise(t *testing.T) {
	const items = 8000 * testWave
	_, launches := paced(items, items, func(int) float64 { return 1e-7 })
	assert.Less(t, launches, 15)
	longest, _ := paced(items, items, func(i int) float64 { return 1e-7 * math.Pow(100, float64(2*i/items)) })
	assert.Less(t, longest, testBudget)
}

func TestItemsOverTheBudgetRunAWaveAtATime(t *testing.T) {
	longest, launches := paced(50*testWave, 20*testWave, func(int) float64 { return 0.3 })
	assert.Less(t, longest, 0.31)
	assert.Less(t, launches, 100)
}
