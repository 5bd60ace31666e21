package main

import (
	"fmt"

	"halfspan/supervisor/playwright"
)

type playwrightCommand struct{}

func (playwrightCommand) Run() error {
	_, err := fmt.Print(playwright.Module())
	return err
}
