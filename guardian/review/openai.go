package review

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/sashabaranov/go-openai"

	"halfspan/workflows"
	"halfspan/workflows/limits"
)

type openAIProvider struct {
	client *openai.Client
	model  string
}

func newOpenAI(settings *workflows.Review, key string) openAIProvider {
	config := openai.DefaultConfig(key)
	config.BaseURL, config.HTTPClient = cmp.Or(settings.BaseURL, config.BaseURL), httpClient
	return openAIProvider{openai.NewClientWithConfig(config), settings.Model}
}

func (p openAIProvider) complete(ctx context.Context, instructions, question string) (c completion, err error) {
	encoded, err := json.Marshal(schema(!strings.HasPrefix(p.model, "ft:"))) // OpenAI's fine-tuned models lack maxLength.
	if err != nil {
		return c, err
	}
	response, err := p.client.CreateChatCompletion(ctx, openai.ChatCompletionRequest{
		Model: p.model, MaxCompletionTokens: limits.ModelTokens,
		Messages: []openai.ChatCompletionMessage{{Role: openai.ChatMessageRoleSystem, Content: instructions}, {Role: openai.ChatMessageRoleUser, Content: question}},
		ResponseFormat: &openai.ChatCompletionResponseFormat{
			Type:       openai.ChatCompletionResponseFormatTypeJSONSchema,
			JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{Name: "review", Schema: json.RawMessage(encoded), Strict: true},
		},
	})
	if failure, ok := errors.AsType[*openai.APIError](err); ok {
		return c, unreachable(failure.HTTPStatusCode)
	} else if failure, ok := errors.AsType[*openai.RequestError](err); ok {
		return c, unreachable(failure.HTTPStatusCode)
	} else if err != nil || len(response.Choices) != 1 {
		return c, unreachable(0)
	}
	choice := response.Choices[0]
	c = completion{choice.Message.Content, int64(response.Usage.PromptTokens), int64(response.Usage.CompletionTokens)}
	if choice.FinishReason != openai.FinishReasonStop || choice.Message.Refusal != "" {
		return c, errUnfinished
	}
	return c, nil
}
