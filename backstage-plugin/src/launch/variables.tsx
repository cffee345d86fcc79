import { Button, ButtonIcon, Text, TextField } from '@backstage/ui';
import { RiAddLine, RiArrowGoBackLine, RiCloseLine } from '@remixicon/react';
import type { OfferedVariable } from '@slipway/core/browser';
import type { ReactElement } from 'react';
import { type AddedVariable, type Draft, valueOf } from './draft.ts';

interface Props {
  draft: Draft;
  offered: OfferedVariable[];
  onChange: (change: Partial<Draft>) => void;
}

export function VariableFields({ draft, offered, onChange }: Props): ReactElement {
  const { typed, added } = draft;
  return (
    <div className="slipway-variables" role="group" aria-label="Variables">
      {offered.length + added.length > 0 && (
        <Text as="p" variant="body-small">
          Variables <span className="slipway-quiet">(not for secrets)</span>
        </Text>
      )}
      {offered.map((variable) => (
        <Offered
          key={variable.name}
          variable={variable}
          value={valueOf(variable, draft)}
          onChange={(value) => onChange({ typed: new Map(typed).set(variable.name, value) })}
        />
      ))}
      {added.map((variable, index) => (
        <Added
          key={index}
          number={index + 1}
          variable={variable}
          onChange={(changed) => onChange({ added: added.with(index, changed) })}
          onRemove={() => onChange({ added: added.toSpliced(index, 1) })}
        />
      ))}
      <div>
        <Button
          variant="tertiary"
          iconStart={<RiAddLine aria-hidden />}
          onPress={() => onChange({ added: [...added, { name: '', value: '' }] })}
        >
          Add a variable
        </Button>
      </div>
    </div>
  );
}

function Offered(props: { variable: OfferedVariable; value: string; onChange: (value: string) => void }): ReactElement {
  const { variable, value, onChange } = props;
  const standard = variable.default ?? '';
  return (
    <div className="slipway-variable">
      <code>{variable.name}</code>
      <TextField
        aria-label={variable.name}
        placeholder={variable.isRequired ? 'Required' : 'Empty'}
        value={value}
        onChange={onChange}
      />
      <ButtonIcon
        variant="tertiary"
        aria-label={`Use the default of ${variable.name}`}
        icon={<RiArrowGoBackLine aria-hidden />}
        isDisabled={value === standard}
        onPress={() => onChange(standard)}
      />
    </div>
  );
}

interface AddedProps {
  number: number;
  variable: AddedVariable;
  onChange: (variable: AddedVariable) => void;
  onRemove: () => void;
}

function Added({ number, variable, onChange, onRemove }: AddedProps): ReactElement {
  return (
    <div className="slipway-variable">
      <TextField
        aria-label={`Name of variable ${number}`}
        placeholder="Variable"
        autoFocus={!variable.name}
        value={variable.name}
        onChange={(name) => onChange({ ...variable, name })}
      />
      <TextField
        aria-label={`Value of variable ${number}`}
        placeholder="Value"
        value={variable.value}
        onChange={(value) => onChange({ ...variable, value })}
      />
      <ButtonIcon
        variant="tertiary"
        aria-label={`Remove variable ${number}`}
        icon={<RiCloseLine aria-hidden />}
        onPress={onRemove}
      />
    </div>
  );
}
