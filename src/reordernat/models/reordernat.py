"""ReorderNAT: encode, reorder, then decode every position at once. Plain NAT is the case with no reorderer."""

import torch
from torch import Tensor
from torch.nn import functional as F

from reordernat.config import ModelConfig
from reordernat.constants import EOS, MAX_LENGTH_DELTA, NULL, PAD
from reordernat.models.base import Batch, EncoderDecoder, ModelOutput
from reordernat.models.control_flow import EAGER, ControlFlow
from reordernat.models.crf import ChainCRF
from reordernat.models.insertion_noise import sample_insertion_noise
from reordernat.models.layers import EncoderOutput, TransformerStack, create_parallel_bias
from reordernat.models.loss import compute_vocabulary_loss
from reordernat.models.packing import PackedLayout
from reordernat.models.pointer import ContextPointer, EmbeddingPointer, PointerCandidates
from reordernat.models.reorderers import GRUReorderer, NATReorderer, ReordererOutput
from reordernat.models.shortlist import LexicalShortlist
from reordernat.models.speller import Speller


class ReorderNAT(EncoderDecoder):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config)
        shape, decoding, vocabulary_size = config.shape, config.decoding, config.vocabulary_size
        self.pointer = ContextPointer(shape.dim) if decoding.pointer == "context" else EmbeddingPointer()
        self.reorderer = (NATReorderer if decoding.predicts_length else GRUReorderer)(shape, decoding)
        self.decoder = TransformerStack(shape, decoding.layers)
        self.crf = ChainCRF(vocabulary_size, shape.dim, decoding.crf_rank) if decoding.chain else None
        self.speller = Speller(vocabulary_size, shape.dim, oov_penalty=decoding.caution) if decoding.speller else None
        has_shortlist = decoding.shortlist and decoding.has_alignment
        self.shortlist = LexicalShortlist(vocabulary_size, decoding.shortlist) if has_shortlist else None
        self.top_k = decoding.chain or 1
        self.insertion_rate = 0.0 if decoding.predicts_length else decoding.slips

    def suppress_tokens(self, token_ids: list[int]) -> None:
        # The reorderer ends a sentence, not the decoder. With insertion noise, the decoder generates NULL.
        super().suppress_tokens([token for token in (*token_ids, EOS) if token != NULL or not self.insertion_rate])

    def decode(
        self, source: EncoderOutput, candidates: PointerCandidates, order: ReordererOutput, layout: PackedLayout
    ) -> Tensor:
        """Return the decoder states [rows, d]: Eq. 22 for DGD, Eq. 23 for NDGD."""
        temperature, decoding = self.config.temperature, self.config.decoding
        if temperature and order.scores is not None:
            x = (order.scores.float() / temperature).softmax(2).to(candidates.values.dtype) @ candidates.values
        else:
            x = candidates.gather_rows(candidates.values, order.indices)
        if decoding.pointer == "context" and order.states is not None:
            x = x + order.states
        bias = create_parallel_bias(order.token_mask, mask_diagonal=decoding.mask_diagonal)
        return self.decoder(x, bias, source, layout)

    def _reorder_gold(
        self, batch: Batch, label_smoothing: float
    ) -> tuple[EncoderOutput, PointerCandidates, ReordererOutput, Tensor]:
        """Run the encoder, and the reorderer on the gold pseudo-translation. The last result is its loss."""
        source = self.encode(batch.source)
        candidates = self.pointer(self.embedding, source, None)
        alignment = torch.zeros_like(batch.target) if batch.alignment is None else batch.alignment
        token_mask = (batch.target != PAD) & (batch.target != EOS)
        gold = ReordererOutput(self.pointer.get_gold_indices(candidates, alignment), token_mask)
        return source, candidates, *self.reorderer.compute_loss(source, candidates, gold, label_smoothing)

    def compute_loss(self, batch: Batch, label_smoothing: float) -> Tensor:
        """Return the joint loss of Eq. 11."""
        batch, words = self.speller.group_words(batch) if self.speller else (batch, batch.target[..., None])
        source, candidates, order, reordering_loss = self._reorder_gold(batch, label_smoothing)
        if self.insertion_rate and self.training:
            assert isinstance(self.reorderer, GRUReorderer)
            noise = sample_insertion_noise(order, self.insertion_rate)
            noisy = ReordererOutput(noise.insert(order.indices, noise.indices), noise.insert(order.token_mask, True))
            order = self.reorderer.run_teacher_forcing(
                source, candidates, noisy, with_scores=bool(self.config.temperature)
            )
            words = torch.cat([noise.insert(words[..., :1], NULL), noise.insert(words[..., 1:], PAD)], dim=2)
        layout = PackedLayout(order.token_mask, EAGER)
        hidden, words = self.decode(source, candidates, order, layout), layout.pack(words)
        candidate_rows = layout.pack(order.indices + candidates.row_offsets)
        source_ids = candidates.token_ids.flatten()[candidate_rows]
        translation_loss = self._compute_first_token_loss(hidden, words[:, 0], source_ids, layout, label_smoothing)
        if self.speller:
            translation_loss = translation_loss + self.speller.compute_loss(
                self.embedding, hidden, candidates, candidate_rows, words, label_smoothing
            )
        return reordering_loss + translation_loss

    def _compute_first_token_loss(
        self, hidden: Tensor, target_ids: Tensor, source_ids: Tensor, layout: PackedLayout, label_smoothing: float
    ) -> Tensor:
        """Return the loss of Eq. 13. With a shortlist, the softmax covers the union of the batch's shortlists."""
        terms: list[tuple[Tensor, Tensor]] = [(hidden, self.embedding.weight)]
        if self.crf:
            features = self.crf.compute_features(hidden, target_ids[:, None], layout)[:, 0]
            terms.append((features, self.crf.current.weight))
        if not self.shortlist:
            return compute_vocabulary_loss(terms, target_ids, label_smoothing)
        batch_vocabulary = torch.cat([self.shortlist(source_ids.unique()).flatten(), target_ids]).unique()
        terms = [(states, F.embedding(batch_vocabulary, table)) for states, table in terms]
        target_indices = torch.searchsorted(batch_vocabulary, target_ids.contiguous())
        return compute_vocabulary_loss(terms, target_indices, label_smoothing)

    def _generate_tokens(
        self,
        source: EncoderOutput,
        candidates: PointerCandidates,
        order: ReordererOutput,
        required_mask: Tensor | None,
        control_flow: ControlFlow,
    ) -> ModelOutput:
        """Decode `order` (Eq. 8). A candidate in `required_mask` is copied rather than translated."""
        layout = PackedLayout(order.token_mask, control_flow)
        hidden = self.decode(source, candidates, order, layout)
        candidate_rows = layout.pack(order.indices + candidates.row_offsets)
        source_ids = candidates.token_ids.flatten()[candidate_rows]
        shortlist_ids = self.shortlist(source_ids) if self.shortlist else None
        logits = self.embedding(hidden, shortlist_ids)
        top_scores, top_ids = (logits if self.crf else logits.float().log_softmax(1)).topk(self.top_k)
        if shortlist_ids is not None:
            top_ids = shortlist_ids.gather(1, top_ids)
        is_generated = layout.pack(order.token_mask)
        if required_mask is not None:
            is_copied = required_mask.flatten()[candidate_rows]
            top_ids = torch.where(is_copied[:, None], source_ids[:, None], top_ids)
            is_generated = is_generated & ~is_copied
        if self.crf:
            first_ids, log_probs = self.crf.select_tokens(hidden, top_scores, top_ids, layout)
        else:
            first_ids, log_probs = top_ids.squeeze(1), top_scores.squeeze(1)
        if order.scores is not None:
            pointer_log_probs = order.scores.float().log_softmax(2).gather(2, order.indices[..., None])
            log_probs = log_probs + layout.pack(pointer_log_probs)[:, 0]
        words, log_probs, is_word = first_ids[:, None], torch.where(is_generated, log_probs, 0.0), first_ids != NULL
        if self.speller:
            is_active = is_generated & is_word
            words, log_probs = self.speller.complete_words(
                self.embedding, hidden, candidates, candidate_rows, first_ids, log_probs, is_active, control_flow
            )
        output_mask = order.token_mask & layout.unpack(is_word)
        return ModelOutput(
            torch.where(output_mask[..., None], layout.unpack(words), PAD),
            torch.where(output_mask, order.indices - 1, -1),
            torch.where(order.token_mask, layout.unpack(log_probs), 0.0),
        )

    def select_first_tokens(self, batch: Batch) -> Batch:
        """Return `batch` with one target token for each decoder position: with a speller, each word's first token."""
        return self.speller.group_words(batch)[0] if self.speller else batch

    def translate_gold(self, batch: Batch) -> ModelOutput:
        """Decode the references' pseudo-translations, which separates the decoder's errors from the reorderer's."""
        source, candidates, order, _ = self._reorder_gold(self.select_first_tokens(batch), 0.0)
        return self._generate_tokens(source, candidates, order, None, EAGER)

    def forward(
        self,
        source: Tensor,
        required_mask: Tensor | None = None,
        length_offsets: Tensor | None = None,
        control_flow: ControlFlow = EAGER,
    ) -> ModelOutput:
        """Translate `source` [B, n].

        A GRU reorderer takes `required_mask` [B, n], the source positions to copy into the output exactly once.
        The others take `length_offsets` [k] to add to the predicted length, and return k rows for each sentence.
        """
        encoded = self.encode(source)
        if isinstance(self.reorderer, GRUReorderer):
            if required_mask is None:
                required_mask = torch.zeros_like(source, dtype=torch.bool)
            required_mask = F.pad(required_mask & (source > EOS), (1, 0))
            candidates = self.pointer(self.embedding, encoded, required_mask)
            order = self.reorderer.run_greedy_search(encoded, candidates, required_mask, control_flow)
            return self._generate_tokens(encoded, candidates, order, required_mask, control_flow)

        lengths = self.reorderer.predict_lengths(encoded)
        if length_offsets is not None:
            encoded = encoded.repeat_rows(length_offsets.shape[0])
            lengths = (lengths[:, None] + length_offsets).flatten()
        lengths = torch.minimum(lengths.clamp(min=1), encoded.lengths + MAX_LENGTH_DELTA)
        token_mask = torch.arange(control_flow.get_padded_length(lengths), device=source.device) < lengths[:, None]
        candidates = self.pointer(self.embedding, encoded, None)
        order = self.reorderer.predict_order(encoded, candidates, token_mask)
        return self._generate_tokens(encoded, candidates, order, None, control_flow)
