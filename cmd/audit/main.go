// Command audit holds the certificates to an independent truth on random hard problems. See docs/audit.md.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"

	"laplaced/internal/audit"
	"laplaced/internal/audit/rates"
)

func main() {
	log.SetFlags(0)
	problems := flag.Int("problems", 2000, "how many problems to check")
	seed := flag.Uint64("seed", 1, "which problems")
	replay := flag.Int("replay", -1, "check only the problem with this `number`, and print it as a request")
	plot := flag.String("rates", "", "print the table of bounds against n, and write their plot to this SVG `file`")
	flag.Parse()

	var err error
	switch ctx := context.Background(); {
	case *plot != "":
		err = rates.Write(ctx, os.Stdout, *plot)
	case *replay >= 0:
		err = checkOne(ctx, os.Stdout, *seed, *replay)
	default:
		err = checkMany(ctx, os.Stdout, *seed, *problems)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func checkMany(ctx context.Context, out io.Writer, seed uint64, problems int) error {
	report := audit.Run(ctx, audit.Send, seed, problems)
	if err := report.Write(out); err != nil || report.Faults == nil {
		return err
	}
	return fmt.Errorf("the audit failed; -seed %d -replay %d prints the first problem at fault", seed, report.Faults[0].Index)
}

// checkOne prints only the request, so that it can be piped to the service. The verdict goes to the log.
func checkOne(ctx context.Context, out io.Writer, seed uint64, index int) error {
	request := audit.Draw(ctx, audit.Send, seed, index)
	if _, err := fmt.Fprintln(out, request); err != nil {
		return err
	}
	o := audit.Check(ctx, audit.Send, request)
	if a := o.Answer; a != nil {
		log.Printf("mean %v\ntv_bound %.6g by %s; true distance %.6g ± %.2g", a.Mean, a.Certificate.TV, a.Certificate.Method, o.TV.Value, o.TV.Error)
	} else {
		log.Printf("refused: %v", o.Refusal)
	}
	if o.Faults != nil {
		return fmt.Errorf("faults: %v", o.Faults)
	}
	return nil
}
