package review

import (
	"cmp"
	"context"
	"errors"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"halfspan/workflows"
	"halfspan/workflows/limits"
)

type anthropicProvider struct {
	messages anthropic.MessageService
	model    string
}

// newAnthropic does not retry: a call is counted against its cap once, and a failure pauses.
func newAnthropic(settings *workflows.Review, key string) anthropicProvider {
	return anthropicProvider{model: settings.Model, messages: anthropic.NewMessageService(
		option.WithBaseURL(cmp.Or(settings.BaseURL, "https://api.anthropic.com")),
		option.WithAPIKey(key), option.WithHTTPClient(httpClient), option.WithMaxRetries(0),
	)}
}

func (p anthropicProvider) complete(ctx context.Context, instructions, question string) (c completion, err error) {
	message, err := p.messages.New(ctx, anthropic.MessageNewParams{
		Model: p.model, MaxTokens: limits.ModelTokens,
		System:       []anthropic.TextBlockParam{{Text: instructions, CacheControl: anthropic.NewCacheControlEphemeralParam()}},
		Messages:     []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(question))},
		OutputConfig: anthropic.OutputConfigParam{Format: anthropic.JSONOutputFormatParam{Schema: schema(false)}}, // Its API lacks maxLength.
	})
	if failure, ok := errors.AsType[*anthropic.Error](err); ok {
		return c, unreachable(failure.StatusCode)
	} else if err != nil || message == nil {
		return c, unreachable(0)
	}
	usage := message.Usage
	c.inputTokens, c.outputTokens = usage.InputTokens+usage.CacheReadInputTokens+usage.CacheCreationInputTokens, usage.OutputTokens
	if message.StopReason != anthropic.StopReasonEndTurn {
		return c, errUnfinished
	}
	for _, block := range message.Content {
		if block.Type == "text" {
			c.text += block.Text
		}
	}
	return c, nil
}
