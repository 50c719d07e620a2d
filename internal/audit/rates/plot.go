package rates

import (
	"bytes"
	"fmt"
	"image/color"
	"math"
	"os"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

var styles = []draw.LineStyle{
	trueDistance: {Color: color.Black, Width: 1.5},
	certified:    {Color: color.RGBA{G: 114, B: 178, A: 255}, Width: 2},
	published:    {Color: color.RGBA{R: 213, G: 94, A: 255}, Width: 2, Dashes: []vg.Length{6, 3}},
}

// writePlot draws a panel for each study, with logarithmic axes.
func writePlot(file string, sizes []float64, points [][]point) error {
	plot.DefaultFont = font.Font{Typeface: "Liberation", Variant: "Sans"}
	canvas := vgsvg.New(780, 280)
	whole := draw.New(canvas)
	whole.SetColor(color.White)
	whole.Fill(whole.Path())
	tiles := draw.Tiles{Rows: 1, Cols: len(studies), PadX: 14, PadTop: 6, PadBottom: 6, PadLeft: 6, PadRight: 6}
	for i, s := range studies {
		panel(s.name, sizes, points[i]).Draw(tiles.At(whole, i, 0))
	}
	var svg bytes.Buffer
	if _, err := canvas.WriteTo(&svg); err != nil {
		return err
	}
	return os.WriteFile(file, svg.Bytes(), 0o644)
}

func panel(name string, sizes []float64, points []point) *plot.Plot {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = fmt.Sprintf("%s, d = %d", name, dimension), "n", "total variation"
	p.X.Scale, p.Y.Scale = plot.LogScale{}, plot.LogScale{}
	p.X.Tick.Marker, p.Y.Tick.Marker = decades(1, 7), decades(-4, 0)
	grid := plotter.NewGrid()
	grid.Horizontal.Color, grid.Vertical.Color = color.Gray{Y: 225}, color.Gray{Y: 225}
	p.Add(grid)
	for curve, label := range curves {
		line := &plotter.Line{LineStyle: styles[curve]}
		for k, n := range sizes {
			if value := points[k][curve]; value < 1 {
				line.XYs = append(line.XYs, plotter.XY{X: n, Y: value})
			}
		}
		p.Add(line)
		p.Legend.Add(label, line)
	}
	p.Legend.Left, p.Legend.XOffs, p.Legend.YOffs, p.Legend.Padding = true, 4, 2, 4
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = 10, 1e7, 1e-4, 1
	return p
}

func decades(low, high int) (ticks plot.ConstantTicks) {
	for power := low; power <= high; power++ {
		label := fmt.Sprint(math.Pow10(power))
		if power > 1 {
			label = fmt.Sprint("1e", power)
		}
		ticks = append(ticks, plot.Tick{Value: math.Pow10(power), Label: label})
	}
	return ticks
}
