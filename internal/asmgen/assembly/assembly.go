// Package assembly is the frame that the generators share: a file of leaf functions for amd64.
package assembly

import (
	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
)

// File is assembly in the making. The noasm tag leaves it out of a build.
type File struct{ *build.Context }

// New returns an empty file.
func New() File {
	f := File{build.NewContext()}
	f.ConstraintExpr("amd64,!noasm")
	return f
}

// Leaf adds a function that uses vector registers and calls nothing. The signature starts with its parenthesis.
func (f File) Leaf(name, signature string, body func()) {
	f.Function(name)
	f.Attributes(attr.NOSPLIT)
	f.SignatureExpr("func" + signature)
	body()
	f.VZEROUPPER()
	f.RET()
}

// Text runs the given passes, allots registers and prints the file.
func (f File) Text(passes ...pass.Interface) ([]byte, error) {
	file, err := f.Result()
	if err != nil {
		return nil, err
	}
	if err := pass.Concat(append(passes, pass.Compile)...).Execute(file); err != nil {
		return nil, err
	}
	return printer.NewGoAsm(printer.Config{Name: "gen"}).Print(file)
}
